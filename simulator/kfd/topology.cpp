#include "kfd/topology.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "isa/host.h"
#include "preload/protocol.h"
#include "support/system.h"

namespace kfd {
namespace {

using support::checked;
using support::write_file;

constexpr u64 system_heap = 0;
constexpr u64 host_visible_gpu_heap = 1;
constexpr u64 pci_express_link = 2;
constexpr u64 gpu_data_cache = 9;
constexpr u64 first_simd_id = 0x80001000;
constexpr u64 engine_megahertz = 1000;  // A wave's cycle counter counts the host's nanoseconds.

struct Property {
  const char* key;
  u64 value;
};

void write_properties(const std::string& path, std::initializer_list<Property> properties) {
  std::string text;
  for (const auto& [key, value] : properties) {
    text.append(key).append(" ").append(std::to_string(value)).append("\n");
  }
  write_file(path, text);
}

void write_device(const std::string& path, const std::string& text) {
  write_file(path, text);
  const std::array<timespec, 2> dates = {{{protocol::device_date, 0}, {protocol::device_date, 0}}};
  checked(chmod(path.c_str(), protocol::device_mode), "mark a device");
  checked(utimensat(AT_FDCWD, path.c_str(), dates.data(), 0), "mark a device");
}

void write_render_node(const std::string& root, const gpu::Model& model) {
  protocol::RenderNode node{model.family};
  ("Simulated " + model.name).copy(node.name.data(), node.name.size() - 1);
  write_device(root + "/dev/dri/renderD" + std::to_string(model.render_minor),
               {reinterpret_cast<const char*>(&node), sizeof node});
}

void write_memory_bank(const std::string& node, u64 heap, u64 size, u64 width) {
  write_properties(node + "/mem_banks/0/properties", {{"heap_type", heap},
                                                      {"size_in_bytes", size},
                                                      {"flags", 0},
                                                      {"width", width},
                                                      {"mem_clk_max", 1000}});
}

// A link between two GPUs goes by way of the CPU, node 0, as in amdkfd's kfd_add_peer_prop.
void write_link(const std::string& links, size_t index, u64 from, u64 to) {
  write_properties(links + "/" + std::to_string(index) + "/properties",
                   {{"type", pci_express_link},
                    {"node_from", from},
                    {"node_to", to},
                    {"weight", from == 0 || to == 0 ? 20U : 40U},
                    {"flags", 1}});
}

void write_cache(const std::string& node, u64 level, u64 kibibytes, u64 simd_id) {
  write_properties(node + "/caches/" + std::to_string(level - 1) + "/properties",
                   {{"processor_id_low", simd_id},
                    {"level", level},
                    {"size", kibibytes},
                    {"cache_line_size", 64},
                    {"type", gpu_data_cache}});
}

void write_cpu(const std::string& node, size_t gpu_count) {
  write_file(node + "/gpu_id", "0\n");
  write_file(node + "/name", "\n");
  write_properties(node + "/properties",
                   {{"cpu_cores_count", static_cast<u64>(sysconf(_SC_NPROCESSORS_ONLN))},
                    {"simd_count", 0},
                    {"mem_banks_count", 1},
                    {"caches_count", 0},
                    {"io_links_count", gpu_count},
                    {"p2p_links_count", 0},
                    {"gfx_target_version", 0},
                    {"vendor_id", 0},
                    {"device_id", 0},
                    {"drm_render_minor", 0},
                    {"max_engine_clk_ccompute", 2000}});
  write_memory_bank(node, system_heap, system_memory_size(), 64);
  for (size_t index = 0; index < gpu_count; ++index) {
    write_link(node + "/io_links", index, 0, index + 1);
  }
}

void write_gpu(const std::string& node, size_t number, size_t gpu_count, const gpu::Model& model) {
  const u64 simd_id = first_simd_id + (number - 1) * gpu::compute_units;
  write_file(node + "/gpu_id", std::to_string(model.gpu_id) + "\n");
  write_file(node + "/name", model.name + "\n");
  write_properties(node + "/properties",
                   {{"cpu_cores_count", 0},
                    {"simd_count", model.simd_count()},
                    {"mem_banks_count", 1},
                    {"caches_count", 2},
                    {"io_links_count", 1},
                    {"p2p_links_count", gpu_count - 1},
                    {"cpu_core_id_base", 0},
                    {"simd_id_base", simd_id},
                    {"max_waves_per_simd", model.waves_per_simd},
                    {"lds_size_in_kb", gpu::lds_size / kibibyte},
                    {"gds_size_in_kb", 0},
                    {"num_gws", model.has_gws() ? isa::GwsBarriers().size() : 0},
                    {"wave_front_size", model.lanes},
                    {"array_count", model.shader_arrays},
                    {"simd_arrays_per_engine", model.shader_arrays},
                    {"cu_per_simd_array", gpu::compute_units / model.shader_arrays},
                    {"simd_per_cu", model.simds_per_unit},
                    {"max_slots_scratch_cu", gpu::scratch_slots_per_unit},
                    {"gfx_target_version", model.version},
                    {"vendor_id", gpu::vendor_id},
                    {"device_id", model.device_id},
                    {"location_id", model.location_id},
                    {"domain", 0},
                    {"drm_render_minor", model.render_minor},
                    {"hive_id", 0},
                    {"num_sdma_engines", 2},
                    {"num_sdma_xgmi_engines", 0},
                    {"num_sdma_queues_per_engine", 8},
                    {"num_cp_queues", 24},
                    {"max_engine_clk_fcompute", engine_megahertz},
                    {"local_mem_size", 0},
                    {"fw_version", model.firmware_version},
                    {"capability", model.capability},
                    {"debug_prop", model.debug_properties()},
                    {"sdma_fw_version", 145},
                    {"unique_id", 0},
                    {"num_xcc", 1}});
  write_memory_bank(node, host_visible_gpu_heap, gpu::memory_size, 4096);
  write_link(node + "/io_links", 0, number, 0);
  for (size_t peer = 1, index = 0; peer <= gpu_count; ++peer) {
    if (peer != number) write_link(node + "/p2p_links", index++, number, peer);
  }
  write_cache(node, 1, 16, simd_id);
  write_cache(node, 2, 4096, simd_id);
}

}  // namespace

void write_topology(const std::string& root, const std::vector<gpu::Model>& gpus) {
  const std::string topology = root + "/sys/devices/virtual/kfd/kfd/topology";
  write_file(topology + "/generation_id", "1\n");
  write_properties(topology + "/system_properties",
                   {{"platform_oem", 0}, {"platform_id", 0}, {"platform_rev", 0}});
  write_cpu(topology + "/nodes/0", gpus.size());
  for (size_t number = 1; const gpu::Model& model : gpus) {
    write_gpu(topology + "/nodes/" + std::to_string(number), number, gpus.size(), model);
    write_render_node(root, model);
    ++number;
  }
  write_device(root + "/dev/kfd", "");
  write_file(root + "/sys/module/amdgpu/initstate", "live\n");
  checked(mkdir((root + "/sys/class").c_str(), S_IRWXU), "make /sys/class");
  checked(symlink("../devices/virtual/kfd", (root + "/sys/class/kfd").c_str()), "link /sys/class");
}

u64 system_memory_size() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

}  // namespace kfd
