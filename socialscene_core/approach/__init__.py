"""Joining a group politely, staying with it and leaving it.

`task.JoinTask` plans: it selects a target group, then a goal pose, then a path over a costmap.
`task.LeaveTask` selects an exit and a path over the same costmap.
`controller.PathFollower` or Nav2 drives the plan, within the limits of `collision_monitor`.
"""
