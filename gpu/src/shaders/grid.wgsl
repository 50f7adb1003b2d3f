// What every kernel shares. A dispatch is a rectangle, since one side may not pass 65,535 workgroups.

const THREADS = 256u;
const GRID_WIDTH = 32768u;
// In place of a number: there is no such thing.
const NONE = 0xffffffffu;

fn workgroup_number(id: vec3<u32>) -> u32 {
    return id.y * GRID_WIDTH + id.x;
}
