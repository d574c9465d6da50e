// Stands in the CUDA back end's place where the build has no CUDA toolkit.
#include "kernels/backend.hpp"

namespace manychain {

std::unique_ptr<Backend> cuda_backend(int /*ordinal*/, std::string& why_not) {
  why_not = "this build has no CUDA back end; install the CUDA toolkit and build again";
  return nullptr;
}

std::string cuda_architectures() { return ""; }

double cuda_exponentials_per_second(int /*ordinal*/) { return 0; }

}  // namespace manychain
