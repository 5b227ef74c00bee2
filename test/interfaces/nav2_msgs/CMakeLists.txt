cmake_minimum_required(VERSION 3.20)
project(nav2_msgs)
include(../interfaces.cmake)
