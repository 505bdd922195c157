"""The context, buffers, textures and programs. The only importer of moderngl."""
