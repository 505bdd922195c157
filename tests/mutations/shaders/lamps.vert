#version 410
layout(location=0) in vec3 position;
layout(location=1) in vec3 normal;
uniform mat4 modelMatrix, viewMatrix, projectionMatrix;
out Data { vec3 p; vec3 n; } o;
void main() {
  o.p = (modelMatrix * vec4(position, 1)).xyz;
  o.n = (transpose(inverse(modelMatrix)) * vec4(normal, 1)).xyz;
  gl_Position = projectionMatrix * viewMatrix * modelMatrix * vec4(position, 1);
}
