//! Collective operations over TCP and MPI.
