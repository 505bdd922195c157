// WebGL 1: a constant sun, and a normal matrix that is a mat4.
attribute vec4 a_position;
attribute vec3 a_normal;
uniform mat4 u_modelViewMatrix;
uniform mat4 u_projectionMatrix;
uniform mat4 u_normalMatrix;
varying highp vec3 v_normal;

void main(void) {
  vec4 eyePosition = u_modelViewMatrix * a_position;
  gl_Position = u_projectionMatrix * eyePosition;
  v_normal = (u_normalMatrix * vec4(a_normal, 0.0)).xyz;
}
