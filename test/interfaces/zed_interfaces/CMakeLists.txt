cmake_minimum_required(VERSION 3.20)
project(zed_interfaces)
include(../interfaces.cmake)
