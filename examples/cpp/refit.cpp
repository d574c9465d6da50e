// Usage: refit RUN OUT. Opens a saved run, fits its data again with its options, and saves that fit.
#include <iostream>
#include <manychain/manychain.hpp>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: refit RUN OUT\n";
    return 2;
  }
  try {
    const manychain::Run run = manychain::load(argv[1]);
    const manychain::Fit fit = manychain::fit(run.data, run.options);
    for (const manychain::Summary& parameter : fit.parameters) {
      std::cout << parameter.name << ": " << parameter.mean << " +- " << parameter.sd << '\n';
    }
    manychain::save(argv[2], fit, run.options, run.data, {.force = false, .csv_draws = true});
    return fit.converged ? 0 : 3;
  } catch (const manychain::InputError& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
