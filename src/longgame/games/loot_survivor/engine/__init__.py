"""The rules of Loot Survivor, compiled by Numba, in one file for each subject.

`step` is the place to start reading. Every rule takes one `World` record and changes it in place.
It is marked `@rule`, to be inlined. Python calls only the functions marked `@kernel`.

What makes it fast:

- Each world is one record, passed as a pointer, and a step allocates nothing (`world`, `records`).
- Only the changed parts of the observation are rewritten, and the mask eight bytes at a time.
- An event moves the generator's counter once, and works out only the draws that it uses (`rng`).
- Sets of items are bits, so "is anything on offer?" has no loop (`market`, `intrinsics`).
- Markets are hashed eight at a time, in vector registers (`market_generation`, `sha512`, `simd`).
- Observations are fetched into the cache ahead of their writes (`intrinsics`).
- Threads spin between steps and take over each other's work (`thread_pool`). OpenMP is not used,
  since it collapses when another process holds a core.

When you change it:

- A rule that changes an item or a shelf must add it to `stale_places` or `stale_shelves`.
- Numba turns a `uint64` mixed with a signed integer into a float, wraps the difference of two
  unsigned numbers, and widens float32 when it meets a Python number.
- Numba's cache notices changes only in a kernel's own file. `jit` therefore names the cache by a
  digest of every engine file and table, and of the kernel's own folder. A kernel must take its
  rules from those.
"""
