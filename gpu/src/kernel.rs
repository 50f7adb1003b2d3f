//! Lists the compute kernels and the WGSL files that make up each.
//!
//! Some drivers silently end a thread's loops after 65,535 iterations in all. So every kernel takes
//! a bounded block of work, which stays under [`MAX_ITERATIONS`].

use std::sync::Arc;

pub(crate) const MAX_ITERATIONS: usize = 10_000;
/// The threads in a workgroup, and the workgroups in one row of a dispatch, as in `grid.wgsl`.
pub(crate) const THREADS: usize = 256;
pub(crate) const GRID_WIDTH: usize = 32_768;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kernel {
    /// With the function that was printed from a formula.
    Gradients(Arc<str>),
    Extremes,
    RoundNarrow,
    RoundWide,
    Compact,
    Partition,
    CompareSizes,
    Histogram {
        is_sparse: bool,
        is_narrow: bool,
    },
    BankedHistogram {
        n_columns: usize,
    },
    Subtract,
    ScreenBest,
    ScreenList,
    FindLeaves,
    AddLeaves,
    CountCoarse,
    ColumnSums,
    ColumnShift,
    Survival,
}

macro_rules! wgsl {
    ($($name:literal),*) => {
        concat!($(include_str!(concat!("shaders/", $name, ".wgsl"))),*)
    };
}

impl Kernel {
    /// The name that its time is reported under.
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Gradients(_) => "gradients",
            Self::Extremes => "extremes",
            Self::RoundNarrow => "round narrow",
            Self::RoundWide => "round wide",
            Self::Compact => "compact columns",
            Self::Partition => "partition",
            Self::CompareSizes => "compare sizes",
            Self::Histogram { .. } => "histogram",
            Self::BankedHistogram { .. } => "banked histogram",
            Self::Subtract => "subtract",
            Self::ScreenBest => "screen for the best",
            Self::ScreenList => "screen for the list",
            Self::FindLeaves => "find leaves",
            Self::AddLeaves => "add leaves",
            Self::CountCoarse => "count coarse",
            Self::ColumnSums => "column sums",
            Self::ColumnShift => "column shift",
            Self::Survival => "survival",
        }
    }

    /// About the most values that one workgroup visits.
    pub(crate) fn most_values(&self) -> usize {
        match self {
            Self::Histogram { .. } | Self::BankedHistogram { .. } => 1 << 17,
            _ => 1 << 14,
        }
    }

    fn source(&self) -> String {
        const ROWS: &str = wgsl!("ieee", "weighted_rows");
        const HISTOGRAM: &str = wgsl!("column", "nodes", "task", "histogram");
        const WALK: &str = wgsl!("column", "rule", "walk");
        let own: &[&str] = match *self {
            Self::Gradients(ref printed) => &[wgsl!("ieee", "ieee_sum", "gradients"), printed],
            Self::Extremes => &[ROWS, wgsl!("rows_extremes")],
            Self::RoundNarrow => &[ROWS, wgsl!("rows_narrow")],
            Self::RoundWide => &[ROWS, wgsl!("rows_wide")],
            Self::Compact => &[wgsl!("column", "compact")],
            Self::Partition => &[wgsl!("column", "nodes", "rule", "partition")],
            Self::CompareSizes => &[wgsl!("task", "compare_sizes")],
            Self::Histogram { is_sparse, is_narrow } => &[
                HISTOGRAM,
                if is_sparse {
                    wgsl!("histogram_sparse")
                } else {
                    wgsl!("group", "histogram_dense")
                },
                if is_narrow { wgsl!("histogram_narrow") } else { wgsl!("histogram_wide") },
            ],
            Self::BankedHistogram { n_columns } => &[
                HISTOGRAM,
                wgsl!("group", "histogram_banked"),
                if n_columns == 16 { wgsl!("banked_16") } else { wgsl!("banked_8") },
            ],
            Self::Subtract => &[wgsl!("task", "subtract")],
            Self::ScreenBest => &[wgsl!("column", "screen", "screen_best")],
            Self::ScreenList => &[wgsl!("column", "screen", "screen_list")],
            Self::FindLeaves => &[WALK, wgsl!("walk_leaves")],
            Self::AddLeaves => &[WALK, wgsl!("ieee", "walk_add")],
            Self::CountCoarse => &[WALK, wgsl!("walk_coarse")],
            Self::ColumnSums => &[wgsl!("reduce", "column_sums")],
            Self::ColumnShift => &[wgsl!("column_shift")],
            Self::Survival => &[wgsl!("reduce", "survival")],
        };
        own.concat() + wgsl!("grid", "int64")
    }

    /// Compiles the kernel. It uses all of its bindings, so wgpu can infer their layout from the
    /// source.
    pub(crate) fn compile(&self, device: &wgpu::Device) -> wgpu::ComputePipeline {
        let name = self.name();
        let source = wgpu::ShaderSource::Wgsl(self.source().into());
        let module = wgpu::ShaderModuleDescriptor { label: Some(name), source };
        device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(name),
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
    use hedgerow_core::formula::Formula;
    use hedgerow_core::math::exp;
    use naga::back::{hlsl, msl};
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::Kernel::{self, *};
    use crate::formula::print;

    fn all() -> impl Iterator<Item = Kernel> {
        let histogram = |bits: u8| Histogram { is_sparse: bits & 1 > 0, is_narrow: bits & 2 > 0 };
        let formula = Formula::new(|row| {
            let power = exp(row.margin - row.max_over_outputs(row.margin));
            [power / row.sum_over_outputs(power), row.label * row.output]
        });
        let rows = [Gradients(print(&formula).into()), Extremes, RoundNarrow, RoundWide, Compact];
        let levels = [Partition, CompareSizes, Subtract, ScreenBest, ScreenList];
        let others = [FindLeaves, AddLeaves, CountCoarse, ColumnSums, ColumnShift, Survival];
        let banked = [8, 16].map(|n_columns| BankedHistogram { n_columns });
        rows.into_iter().chain(levels).chain(others).chain(banked).chain((0..4).map(histogram))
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
