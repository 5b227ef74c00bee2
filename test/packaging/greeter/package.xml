<?xml version="1.0"?>
<package format="3">
  <name>greeter</name>
  <version>0.0.0</version>
  <description>A user's package, which depends on socialscene from C++ and from Python.</description>
  <maintainer email="maintainers@socialscene.invalid">The socialscene maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <depend>socialscene</depend>
  <export><build_type>ament_cmake</build_type></export>
</package>
