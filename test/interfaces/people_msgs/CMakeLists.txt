cmake_minimum_required(VERSION 3.20)
project(people_msgs)
include(../interfaces.cmake)
