# All that ampnn can use. pip adds the Python packages that pyproject.toml requires.
name: ampnn
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - sherpa=2.2.16
  - rivet=4.1
  - lhapdf
  - collier
  - eigen
  - nlohmann_json
  - onnxruntime-cpp=1.24=*cpu
  - cxx-compiler
  - c-compiler
  - fortran-compiler
  - cmake
  - ninja
  - clang-22  # libFuzzer, and the built-in headers that clang-tidy needs
  - clang-tools=22
  - pip:
      - pybind11
      - scikit-build-core
      # The extras `train` and `cluster`, so that a plain install can do everything here.
      - distributed
      - keras>=3.16
      - tensorflow-cpu>=2.19
      - threadpoolctl
