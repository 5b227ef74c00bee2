cmake_minimum_required(VERSION 3.20)
project(greeter)

find_package(ament_cmake REQUIRED)
find_package(socialscene REQUIRED)

add_executable(count_members count_members.cpp)
target_compile_features(count_members PRIVATE cxx_std_17)
target_link_libraries(count_members ${socialscene_TARGETS})

install(TARGETS count_members DESTINATION bin)
install(PROGRAMS greet DESTINATION bin)
ament_package()
