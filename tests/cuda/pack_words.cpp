// The build compiles this file once for each instruction set.
#include "tests/cuda/pack_words.hpp"

#include "kernels/cpu/pack.hpp"

namespace manychain::kernels {
inline namespace MANYCHAIN_ISA {
namespace {

template <class T>
int words_of(std::uint32_t first_chain, const Address& address, int count, std::uint32_t* words) {
  Random<T> random{{}, address};
  for (int lane = 0; lane < T::lanes; ++lane) random.chain.v[lane] = first_chain + lane;
  for (int i = 0; i < count; ++i) {
    const auto word = random.word();
    for (int lane = 0; lane < T::lanes; ++lane) *words++ = word.v[lane];
  }
  return T::lanes;
}

}  // namespace

int pack_words(bool single, std::uint32_t first_chain, const Address& address, int count, std::uint32_t* words) {
  return (single ? words_of<Floats> : words_of<Doubles>)(first_chain, address, count, words);
}

}  // namespace MANYCHAIN_ISA
}  // namespace manychain::kernels
