# lib_lightgbm with our CUDA Tree Learner: an unmodified LightGBM source tree, built without
# USE_CUDA, with c_api/ in place of its two factories. `lightgbm-spark build-native` drives this.
cmake_minimum_required(VERSION 3.28)
project(lightgbm_spark_native LANGUAGES C CXX CUDA)

set(LIGHTGBM_SOURCE_DIR "" CACHE PATH "The unpacked LightGBM sdist")
set(LIGHTGBM_SPARK_VERSION "" CACHE STRING "The version of the jars that may load the library")
set(LIGHTGBM_SPARK_ARCHITECTURES "" CACHE STRING "Compute capabilities; empty takes all")
set(LIGHTGBM_SPARK_HOST_KERNELS "" CACHE FILEPATH "For tests: the kernels of target host_lightgbm")
option(LIGHTGBM_SPARK_SANITIZE "For tests: AddressSanitizer on all, and UBSan on our code" OFF)
option(LIGHTGBM_SPARK_PORTABLE "Need no C++ runtime on the host" OFF)
if(NOT EXISTS "${LIGHTGBM_SOURCE_DIR}/include/LightGBM/c_api.h")
  message(FATAL_ERROR "LIGHTGBM_SOURCE_DIR='${LIGHTGBM_SOURCE_DIR}' is not a LightGBM source tree")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
find_package(OpenMP REQUIRED COMPONENTS CXX)

# A JVM may hold this library beside the bundled one, so neither may bind the other's symbols.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>")
add_link_options("LINKER:-Bsymbolic" "LINKER:--no-undefined")
add_link_options("LINKER:--wrap=_Znwm")  # c_api/huge_pages.cpp
if(LIGHTGBM_SPARK_SANITIZE)
  add_compile_options(-fsanitize=address -g1)
  add_link_options(-fsanitize=address,undefined)
else()
  add_link_options("LINKER:--strip-all")
endif()

set(BUILD_CLI OFF CACHE BOOL "" FORCE)
add_subdirectory("${LIGHTGBM_SOURCE_DIR}" lightgbm EXCLUDE_FROM_ALL)
get_target_property(upstream_sources lightgbm_objs SOURCES)
list(REMOVE_ITEM upstream_sources src/boosting/boosting.cpp src/treelearner/tree_learner.cpp)
set_target_properties(lightgbm_objs PROPERTIES SOURCES "${upstream_sources}")
foreach(call DatasetSetField DatasetSetFieldFromArrow DatasetSetFieldFromArrowStream)
  target_compile_definitions(lightgbm_capi_objs PRIVATE "LGBM_${call}=Host${call}")  # c_api/dataset_fields.cpp
endforeach()
set_source_files_properties("${LIGHTGBM_SOURCE_DIR}/src/io/bin.cpp" TARGET_DIRECTORY lightgbm_objs
  PROPERTIES COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/boosting/sample_sort.h")
get_directory_property(upstream_includes DIRECTORY "${LIGHTGBM_SOURCE_DIR}" INCLUDE_DIRECTORIES)
get_directory_property(upstream_definitions DIRECTORY "${LIGHTGBM_SOURCE_DIR}" COMPILE_DEFINITIONS)

# With no fused multiply-add, the GPU and the host round alike.
include_directories("${CMAKE_CURRENT_SOURCE_DIR}")
add_compile_options(-O3
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-Wall;-Wextra>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;-lineinfo>")
if(LIGHTGBM_SPARK_SANITIZE)
  add_compile_options(-O1 -fsanitize=undefined,float-cast-overflow)
endif()

add_library(learner OBJECT
  boosting/bin_store.cpp
  boosting/class_growers.cpp
  boosting/curves.cpp
  boosting/dataset_bins.cpp
  boosting/distributed_objective.cpp
  boosting/gradients.cpp
  boosting/labels.cpp
  boosting/metrics.cpp
  boosting/position_bias.cpp
  boosting/quantiles.cpp
  boosting/row_sampler.cpp
  boosting/sample_sort.cpp
  boosting/scores.cpp
  boosting/settings.cpp
  boosting/tree_learner.cpp
  boosting/trees.cpp
  c_api/boosting_factory.cpp
  c_api/dataset_fields.cpp
  c_api/huge_pages.cpp
  c_api/nccl.cpp
  c_api/predictor.cpp
  c_api/tree_learner_factory.cpp
  c_api/worker.cpp
  collective/communicator.cpp
  collective/histogram_exchange.cpp
  collective/nccl.cpp
  collective/nccl_library.cpp
  collective/packed_exchange.cpp
  core/layout.cpp
  predictor/predictor.cpp
  predictor/tours.cpp
  tree/feature_sampler.cpp
  tree/fixed_point.cpp
  tree/grower.cpp
  tree/sampled_columns.cpp
  tree/split_finder.cpp
  tree/top_levels.cpp)
target_include_directories(learner SYSTEM PRIVATE ${upstream_includes} "${LIGHTGBM_SOURCE_DIR}/src")
target_compile_definitions(learner PRIVATE ${upstream_definitions})
target_link_libraries(learner PUBLIC OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
set_source_files_properties(c_api/worker.cpp PROPERTIES
  COMPILE_DEFINITIONS "LIGHTGBM_SPARK_VERSION=\"${LIGHTGBM_SPARK_VERSION}\"")
set(linked learner lightgbm_objs lightgbm_capi_objs nanoarrow_static)

# Machine code for each capability, and for the newest also PTX, which later GPUs compile.
set(architectures ${LIGHTGBM_SPARK_ARCHITECTURES})
if(NOT architectures)
  set(architectures 75 80 86 89 90)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13.0)
    list(PREPEND architectures 70)
  endif()
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100 120)
  endif()
endif()
list(SORT architectures COMPARE NATURAL)
list(POP_BACK architectures newest)
list(TRANSFORM architectures APPEND -real)

add_library(cuda_lightgbm SHARED cuda/cuda_kernels.cu cuda/sorting.cu)
target_link_libraries(cuda_lightgbm PRIVATE ${linked})
list(APPEND architectures ${newest})
set_target_properties(cuda_lightgbm PROPERTIES
  OUTPUT_NAME _lightgbm
  CUDA_ARCHITECTURES "${architectures}"
  CUDA_RUNTIME_LIBRARY Static)
if(LIGHTGBM_SPARK_PORTABLE)
  # Hidden, since the JVM has loaded the host's.
  target_link_options(cuda_lightgbm PRIVATE -static-libstdc++ -static-libgcc "LINKER:--exclude-libs,ALL")
endif()

if(LIGHTGBM_SPARK_HOST_KERNELS)
  add_library(host_lightgbm SHARED EXCLUDE_FROM_ALL "${LIGHTGBM_SPARK_HOST_KERNELS}")
  target_link_libraries(host_lightgbm PRIVATE ${linked})
  set_target_properties(host_lightgbm PROPERTIES OUTPUT_NAME _lightgbm LIBRARY_OUTPUT_DIRECTORY host)
endif()
