# Nav2 parameters for `drive:=nav2`. Merge these keys into your own Nav2 parameters: this is not a
# whole configuration. Topics are absolute, so put your robot's namespace before them if it has one.

controller_server:
  ros__parameters:
    speed_limit_topic: speed_limit
    # The default 0.25 m and 0.25 rad are too loose for a gap in a ring. With DWB, give its own
    # xy_goal_tolerance the same value.
    general_goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      stateful: true
      xy_goal_tolerance: 0.08
      yaw_goal_tolerance: 0.08
    # The last half metre is slow, and with the default 0.5 m Nav2 would report no progress.
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
      required_movement_radius: 0.15
      movement_time_allowance: 15.0

# The planner avoids people through the global costmap, and the controller through the local one.
global_costmap:
  global_costmap:
    ros__parameters:
      filters: [social_filter]
      social_filter:
        plugin: nav2_costmap_2d::KeepoutFilter
        enabled: true
        filter_info_topic: /socialscene/keepout_info

local_costmap:
  local_costmap:
    ros__parameters:
      filters: [social_filter]
      social_filter:
        plugin: nav2_costmap_2d::KeepoutFilter
        enabled: true
        filter_info_topic: /socialscene/keepout_info
