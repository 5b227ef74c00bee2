"""Joining a group politely.

`task.JoinTask` plans: it selects a target group, then a goal pose, then a path over a costmap.
`controller.PathFollower` or Nav2 drives the plan, within the limits of `collision_monitor`.
"""
