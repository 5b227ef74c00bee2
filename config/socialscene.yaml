/**/group_node:
  ros__parameters:
    feedback: true
