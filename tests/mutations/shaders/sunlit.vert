#version 330 core
in vec3 position, normal;
uniform mat4 model, view, proj;
out vec3 N;
void main() {
  N = transpose(inverse(mat3(model))) * normal;
  gl_Position = proj * view * model * vec4(position, 1.0);
}
