//! Lists the compute kernels and the WGSL files that make up each.
//!
//! Some drivers silently end a thread's loops after 65,535 iterations in all. So every kernel takes
//! a bounded block of work, which stays under 10,000 iterations.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    Partition,
    Histogram { is_sparse: bool, is_narrow: bool },
    Leaves,
    ColumnSums,
    ColumnShift,
    Survival,
}

/// The workgroups in one row of a dispatch, as in `grid.wgsl`.
pub(crate) const GRID_WIDTH: usize = 32_768;

macro_rules! wgsl {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("shaders/", $name, ".wgsl"))),*)
    };
}

impl Kernel {
    fn source(self) -> String {
        let own: &[&str] = match self {
            Self::Partition => &[wgsl!("nodes", "partition")],
            Self::Histogram { is_sparse, is_narrow } => &[
                wgsl!("nodes", "histogram"),
                if is_sparse { wgsl!("histogram_sparse") } else { wgsl!("histogram_dense") },
                if is_narrow { wgsl!("histogram_narrow") } else { wgsl!("histogram_wide") },
            ],
            Self::Leaves => &[wgsl!("nodes", "leaves")],
            Self::ColumnSums => &[wgsl!("reduce", "column_sums")],
            Self::ColumnShift => &[wgsl!("column_shift")],
            Self::Survival => &[wgsl!("reduce", "survival")],
        };
        own.concat() + wgsl!("grid")
    }

    /// Compiles the kernel. It uses all of its bindings, so wgpu can infer their layout from the
    /// source.
    pub(crate) fn compile(self, device: &wgpu::Device) -> wgpu::ComputePipeline {
        let name = format!("{self:?}");
        let source = wgpu::ShaderSource::Wgsl(self.source().into());
        let module = wgpu::ShaderModuleDescriptor { label: Some(&name), source };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(&name),
            layout: None,
            module: &device.create_shader_module(module),
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                // The kernels clear their workgroup memory themselves, in parallel.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        })
    }
}

#[cfg(test)]
mod tests {
    use naga::back::{hlsl, msl};
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::Kernel::{self, *};

    fn all() -> impl Iterator<Item = Kernel> {
        let histogram = |bits: u8| Histogram { is_sparse: bits & 1 > 0, is_narrow: bits & 2 > 0 };
        [Partition, Leaves, ColumnSums, ColumnShift, Survival]
            .into_iter()
            .chain((0..4).map(histogram))
    }

    #[test]
    fn every_file_is_part_of_a_kernel() {
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/shaders")).unwrap()
        {
            let path = file.unwrap().path();
            let text = std::fs::read_to_string(&path).unwrap();
            assert!(all().any(|kernel| kernel.source().contains(&text)), "{path:?}");
        }
    }

    #[test]
    fn every_kernel_needs_no_capability_and_translates_to_msl_and_hlsl() {
        for kernel in all() {
            let source = kernel.source();
            let module = naga::front::wgsl::parse_str(&source)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
            let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
                .validate(&module)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));

            let (text, metal) =
                msl::write_string(&module, &info, &Default::default(), &Default::default())
                    .unwrap();
            assert!(matches!(metal.entry_point_names[..], [Ok(_)]) && text.contains("kernel void"));

            let (mut text, options, stage) =
                (String::new(), Default::default(), Default::default());
            let direct =
                hlsl::Writer::new(&mut text, &options, &stage).write(&module, &info, None).unwrap();
            assert!(matches!(direct.entry_point_names[..], [Ok(_)]));
            assert!(text.contains("[numthreads(256, 1, 1)]"), "{kernel:?}");
        }
    }
}
