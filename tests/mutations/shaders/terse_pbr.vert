#version 330 core
layout(location=0) in vec3 pos;
layout(location=1) in vec3 nor;
layout(std140) uniform Camera { mat4 view; mat4 proj; vec4 eyeWorld; } cam;
uniform mat4 model;
out vec3 n_, v_, p_;
void main() {
  vec4 w = model * vec4(pos, 1.0);
  n_ = nor * inverse(mat3(model));
  v_ = cam.eyeWorld.xyz - w.xyz;
  p_ = w.xyz;
  gl_Position = cam.proj * cam.view * w;
}
