#version 330 core
in vec3 q, r;
out vec4 z;
void main() {
  float t = dot(r, -q) / (length(r) * length(q));
  z = vec4(vec3(max(t, 0.)), 1);
}
