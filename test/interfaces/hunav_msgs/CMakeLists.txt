cmake_minimum_required(VERSION 3.20)
project(hunav_msgs)
include(../interfaces.cmake)
