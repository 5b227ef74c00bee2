cmake_minimum_required(VERSION 3.20)
project(socialscene)

set(message_dependencies builtin_interfaces geometry_msgs nav_msgs std_msgs)
foreach(package ament_cmake ament_cmake_python rosidl_default_generators ${message_dependencies})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${message_dependencies})

ament_python_install_package(socialscene_core SKIP_COMPILE)
ament_python_install_package(socialscene_ros SKIP_COMPILE)
if(NOT AMENT_CMAKE_SYMLINK_INSTALL)
  # The core reads these to open bags. A symlinked core finds them in the source tree.
  install(DIRECTORY msg DESTINATION ${PYTHON_INSTALL_DIR}/socialscene_core)
endif()

function(install_entry_point name module arguments)
  configure_file(cmake/entry_point.py.in entry_points/${name} @ONLY USE_SOURCE_PERMISSIONS)
  foreach(folder lib/${PROJECT_NAME} ${ARGN})
    install(PROGRAMS ${PROJECT_BINARY_DIR}/entry_points/${name} DESTINATION ${folder})
  endforeach()
endfunction()

install_entry_point(socialscene socialscene_core.cli.main "" bin)
foreach(node bringup scene_node gazebo_node laser_node camera_node tracker_node group_node play_node
    approach_node)
  install_entry_point(${node} socialscene_ros.main "\"${node}\"")
endforeach()

install(DIRECTORY config launch worlds DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
