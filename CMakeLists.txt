cmake_minimum_required(VERSION 3.18...4.0)
project(pytreerae LANGUAGES CXX)

option(PYTREERAE_WERROR "Treat compiler warnings as errors" OFF)
option(PYTREERAE_SANITIZE "Check addresses and undefined behaviour as the code runs" OFF)
option(PYTREERAE_FUZZ "Build for atheris, which brings the sanitizer's library; needs Clang" OFF)
if(PYTREERAE_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fsanitize=address")
  set(scanner_options -fsanitize=fuzzer-no-link)
elseif(PYTREERAE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Threads REQUIRED)

# The cmeel-eigen wheel keeps Eigen in a `cmeel.prefix` folder on Python's path.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c
          "import sys; print(*(p + '/cmeel.prefix' for p in sys.path if p), sep=';', end='')"
  OUTPUT_VARIABLE cmeel_prefixes)
find_package(Eigen3 3.4 REQUIRED NO_MODULE HINTS ${cmeel_prefixes})

add_library(core_settings INTERFACE)
target_include_directories(core_settings INTERFACE csrc)
target_link_libraries(core_settings INTERFACE Eigen3::Eigen Threads::Threads)
target_compile_definitions(core_settings INTERFACE EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)
# No bit may depend on the processor's make. Eigen would take square roots from an estimate that
# vendors define differently, and cut its sums into blocks by the sizes of the caches.
target_compile_definitions(core_settings INTERFACE EIGEN_FAST_MATH=0 EIGEN_NO_CPUID)
if(MSVC)
  # Standard C++, which is not its default: the kernels use constants inside lambdas.
  target_compile_options(core_settings INTERFACE /permissive- /Zc:lambda /bigobj)
  # From Visual Studio 17.10 on, std::mutex would crash under an older msvcp140.dll.
  target_compile_definitions(core_settings INTERFACE _DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR)
else()
  target_compile_options(core_settings INTERFACE -Wall -Wextra -Wno-ignored-attributes
                         -fno-math-errno -fno-trapping-math $<$<BOOL:${PYTREERAE_WERROR}>:-Werror>)
endif()

file(GLOB core_sources CONFIGURE_DEPENDS csrc/*/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
# No link-time optimisation: it could move code between instruction sets.
pybind11_add_module(_core NO_EXTRAS ${core_sources} ${binding_sources})
target_link_libraries(_core PRIVATE core_settings)
# pybind11's headers take most of a binding's time to compile, so the bindings are compiled as one,
# unless that is turned off to work on a single one.
option(PYTREERAE_UNITY "Compile the bindings as one file" ON)
set_target_properties(_core PROPERTIES UNITY_BUILD ${PYTREERAE_UNITY} UNITY_BUILD_MODE GROUP)
set_source_files_properties(${binding_sources} PROPERTIES UNITY_GROUP bindings)
install(TARGETS _core DESTINATION pytreerae)

# Kernels are built for each instruction set, in a namespace of its own (Eigen's too).
file(GLOB float_kernels CONFIGURE_DEPENDS csrc/kernels/simd/*.cpp)
set(int8_kernels csrc/kernels/grouped/int8.cpp)
set(bfloat16_kernels csrc/kernels/grouped/bfloat16.cpp)
set(all_kernels ${float_kernels} ${int8_kernels} ${bfloat16_kernels})
if(NOT MSVC)
  # Some processors cannot fuse a product with a sum, and these must give the same bits on all.
  set_source_files_properties(${int8_kernels} ${bfloat16_kernels}
                              PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
endif()

function(add_kernels isa sources)
  add_library(kernels_${isa} OBJECT ${sources})
  target_link_libraries(kernels_${isa} PRIVATE core_settings)
  target_compile_definitions(kernels_${isa} PRIVATE PYTREERAE_ISA=${isa} Eigen=Eigen_${isa})
  target_compile_options(kernels_${isa} PRIVATE ${ARGN})
  target_sources(_core PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endfunction()

# Kernels that use one more feature, if the compiler knows its flag. MSVC needs none.
include(CheckCXXCompilerFlag)
function(add_feature isa sources flag)
  string(TOUPPER ${isa} name)
  if(NOT MSVC)
    check_cxx_compiler_flag(${flag} COMPILES_${name})
    list(APPEND ARGN ${flag})
  endif()
  if(COMPILES_${name} OR (CMAKE_CXX_COMPILER_ID STREQUAL "MSVC" AND MSVC_VERSION GREATER 1929))
    add_kernels(${isa} "${sources}" ${ARGN})
    target_compile_definitions(kernels_${isa} PRIVATE PYTREERAE_USE_${name})
    set_property(SOURCE csrc/kernels/grouped_kernels.cpp csrc/runtime/isa.cpp
                 APPEND PROPERTY COMPILE_DEFINITIONS PYTREERAE_HAS_${name})
  endif()
endfunction()

add_kernels(baseline "${all_kernels}")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64"
   AND NOT CMAKE_GENERATOR_PLATFORM MATCHES "ARM64|Win32")
  if(MSVC)
    set(avx2_flags /arch:AVX2)
    set(avx512_flags /arch:AVX512)
  else()
    if(WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      # There GCC misaligns wide vectors on the stack, so no move may count on alignment.
      set(unaligned -Wa,-muse-unaligned-vector-move)
    endif()
    set(avx2_flags -mavx2 -mfma -mf16c ${unaligned})
    # GCC 12's own AVX-512 headers trip its uninitialised-value warnings.
    set(avx512_flags -mavx512f -mavx512dq -mavx512bw -mfma -mf16c ${unaligned}
                     $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
  endif()
  add_kernels(avx2 "${all_kernels}" ${avx2_flags})
  add_kernels(avx512 "${all_kernels}" ${avx512_flags})
  add_feature(avx2_vnni ${int8_kernels} -mavxvnni ${avx2_flags})
  add_feature(avx512_vnni ${int8_kernels} -mavx512vnni ${avx512_flags})
  add_feature(avx512_bf16 ${bfloat16_kernels} -mavx512bf16 ${avx512_flags})
  target_compile_definitions(_core PRIVATE PYTREERAE_X86_VARIANTS)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|ARM64"
       AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "x86_64"
       AND NOT CMAKE_GENERATOR_PLATFORM MATCHES "x64|Win32")
  add_feature(dotprod ${int8_kernels} -march=armv8.2-a+dotprod)
endif()

file(GLOB scanners CONFIGURE_DEPENDS bindings/*.pyx)
foreach(scanner ${scanners})
  get_filename_component(name ${scanner} NAME_WE)
  add_custom_command(
    OUTPUT ${name}.cpp
    COMMAND Python::Interpreter -m cython --cplus -3 --module-name pytreerae.formats.${name}
            ${scanner} -o ${name}.cpp
    DEPENDS ${scanner})
  python_add_library(${name} MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_compile_options(${name} PRIVATE ${scanner_options})
  install(TARGETS ${name} DESTINATION pytreerae/formats)
endforeach()
