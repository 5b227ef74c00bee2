cmake_minimum_required(VERSION 3.20)
project(zed_msgs)
include(../interfaces.cmake)
