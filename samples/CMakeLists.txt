# Builds the samples in C against an installed cuflac:
#     cmake -S . -B /tmp/samples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build /tmp/samples
cmake_minimum_required(VERSION 3.13)
project(cuflac_samples C)

find_package(cuflac 1.2 REQUIRED)

file(GLOB sources *.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE cuflac::cuflac)
endforeach()
