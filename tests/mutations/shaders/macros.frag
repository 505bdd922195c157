#version 300 es
precision highp float;
#define SAT(x) clamp(x, 0.0, 1.0)
in vec3 v_pos, v_nrm;
uniform mat4 u_world;
uniform vec3 u_lightWorldPosition, u_viewWorldPosition;
out vec4 o;
mat3 cof(mat4 m) { return mat3(cross(m[1].xyz, m[2].xyz), cross(m[2].xyz, m[0].xyz), cross(m[0].xyz, m[1].xyz)); }
void main() {
  vec3 n = cof(u_world) * v_nrm;
  n = normalize(n);
  vec3 ray = normalize(v_pos - u_lightWorldPosition);
  vec3 gaze = normalize(v_pos - u_viewWorldPosition);
  float d = SAT(-dot(n, ray));
  vec3 h = -normalize(ray + gaze);
  float s = pow(SAT(dot(n, h)), 50.0) * smoothstep(0.0, 0.1, d);
  o = vec4(vec3(0.2, 0.5, 0.7) * d + s, 1.0);
}
