<?xml version="1.0"?>
<package format="3">
  <name>zed_interfaces</name>
  <version>0.0.0</version>
  <description>The part of zed_interfaces that socialscene uses, for where the real one is absent.</description>
  <maintainer email="maintainers@socialscene.invalid">The socialscene maintainers</maintainer>
  <license>Apache-2.0</license>
  <depend>std_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
