// The random words of the CPU's packs, from each instruction set.
#pragma once

#include "kernels/random.hpp"

namespace manychain::kernels {

/// The first `count` words at `address`, for the pack of chains from `first_chain`. Fills `words`, [word][lane], and
/// returns the number of lanes.
using PackWords = int(bool single, std::uint32_t first_chain, const Address& address, int count, std::uint32_t* words);

inline namespace avx512 {
PackWords pack_words;
}
inline namespace avx2 {
PackWords pack_words;
}
inline namespace baseline {
PackWords pack_words;
}

}  // namespace manychain::kernels
