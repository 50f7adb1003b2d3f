// A dispatch is a rectangle, since one side may not pass 65,535 workgroups.

const GRID_WIDTH = 32768u;

fn workgroup_number(id: vec3<u32>) -> u32 {
    return id.y * GRID_WIDTH + id.x;
}
