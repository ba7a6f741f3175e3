# LightGBM with its own CUDA learner, as a user might build it, for the tests of the guards.
cmake_minimum_required(VERSION 3.28)
project(upstream_cuda LANGUAGES C CXX)

set(LIGHTGBM_SOURCE_DIR "" CACHE PATH "The unpacked LightGBM sdist")
if(NOT EXISTS "${LIGHTGBM_SOURCE_DIR}/include/LightGBM/c_api.h")
  message(FATAL_ERROR "LIGHTGBM_SOURCE_DIR='${LIGHTGBM_SOURCE_DIR}' is not a LightGBM source tree")
endif()

set(USE_CUDA ON CACHE BOOL "" FORCE)
set(BUILD_CLI OFF CACHE BOOL "" FORCE)

# LightGBM's FindNCCL accepts a target that exists already. See nccl.h.
set(NCCL_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}" CACHE PATH "" FORCE)
set(NCCL_LIBRARY "none")
add_library(NCCL::NCCL INTERFACE IMPORTED GLOBAL)
include_directories("${NCCL_INCLUDE_DIR}")

# A JVM may hold this library beside the bundled one, so neither may bind the other's symbols.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>")

add_subdirectory("${LIGHTGBM_SOURCE_DIR}" lightgbm EXCLUDE_FROM_ALL)
target_link_options(_lightgbm PRIVATE "LINKER:-Bsymbolic" "LINKER:--strip-all")
set_target_properties(_lightgbm PROPERTIES
  EXCLUDE_FROM_ALL OFF
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
