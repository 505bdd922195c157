#version 300 es
#define XF(m, v, w) (m * vec4(v, w)).xyz
in vec3 a_pos;
in vec3 a_nrm;
uniform mat4 u_world, u_viewProjection;
out vec3 v_pos, v_nrm;
void main() {
  v_pos = XF(u_world, a_pos, 1.0);
  v_nrm = a_nrm;
  gl_Position = u_viewProjection * u_world * vec4(a_pos, 1.0);
}
