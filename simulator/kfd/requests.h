// What the driver does for each request, after amdkfd's kfd_chardev.c.
#pragma once

#include "kfd/driver.h"

namespace kfd {

// Throws Refusal as the real driver would refuse, and fails on a request that is not simulated.
void handle_request(Driver& driver, Process& process, Call& call);

// The two that concern a debugger.
void enable_runtime(Driver& driver, Process& process, Call& call);
void handle_debug_request(Driver& driver, Process& caller, Call& call);

constexpr abi::Apertures apertures = {
    gpu::lds_aperture,     gpu::lds_aperture + gpu::aperture_size - 1,
    gpu::scratch_aperture, gpu::scratch_aperture + gpu::aperture_size - 1,
    gpu::lowest_address,   gpu::highest_address};

}  // namespace kfd
