//! Which GPUs a job may take under `CUDA_VISIBLE_DEVICES`, by which schedulers share a machine's cards.

use crate::adapter::{Adapter, adapters};

const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";
const NVIDIA: u32 = 0x10de;

/// The adapters that `device=gpu:N` numbers: all, unless `CUDA_VISIBLE_DEVICES` names some.
///
/// It is an error if that names a card by its UUID, which wgpu does not report.
pub fn visible_adapters() -> Result<Vec<&'static Adapter>, String> {
    let all = adapters();
    let Some(list) = std::env::var_os(VARIABLE) else { return Ok(all.iter().collect()) };
    let vendors: Vec<u32> = all.iter().map(|adapter| adapter.vendor).collect();
    Ok(choose(&vendors, &list.to_string_lossy())?.into_iter().map(|idx| &all[idx]).collect())
}

/// The positions among `vendors` of the adapters that `list` leaves, in its order.
///
/// As in CUDA, the list counts NVIDIA's cards, and ends at its first item that is none of them.
fn choose(vendors: &[u32], list: &str) -> Result<Vec<usize>, String> {
    let items = || list.split(',').map(str::trim);
    let cards: Vec<usize> = (0..vendors.len()).filter(|&idx| vendors[idx] == NVIDIA).collect();
    if items().any(|item| item.starts_with("GPU-") || item.starts_with("MIG-")) && !cards.is_empty()
    {
        return Err(format!(
            "{VARIABLE} names a card by its UUID, and only numbers can be followed; give its number, \
             or choose it by device=wgpu:N"
        ));
    }
    let mut numbers = items().map_while(|item| item.parse::<usize>().ok()).peekable();
    Ok(match numbers.peek() {
        Some(_) if cards.is_empty() => (0..vendors.len()).collect(),
        _ => numbers.map_while(|number| cards.get(number).copied()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_picks_and_orders_nvidias_cards_and_an_empty_one_hides_all() {
        let mixed = [NVIDIA, 0x1002, NVIDIA, NVIDIA, 0x8086];
        for (list, expected) in
            [("0", &[0][..]), ("2, 1", &[3, 2]), ("0,2,-1,1", &[0, 3]), ("7,0", &[]), ("", &[])]
        {
            assert_eq!(choose(&mixed, list).unwrap(), expected, "{list}");
        }
        assert!(choose(&mixed, "GPU-8932f937").unwrap_err().contains("UUID"));
        for (list, expected) in [("1", &[0, 1][..]), ("", &[]), ("-1", &[])] {
            assert_eq!(choose(&[0x1002; 2], list).unwrap(), expected, "{list}");
        }
    }
}
