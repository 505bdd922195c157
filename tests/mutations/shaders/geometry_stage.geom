#version 330 core
layout(triangles) in;
layout(triangle_strip, max_vertices=3) out;
in vec3 P0[];
in vec2 uv0[];
out vec3 P, N;
out vec2 uv;
void main() {
  vec3 f = cross(P0[1] - P0[0], P0[2] - P0[0]);
  for (int i = 0; i < 3; i++) { P = P0[i]; N = f; uv = uv0[i]; gl_Position = gl_in[i].gl_Position; EmitVertex(); }
  EndPrimitive();
}
