precision mediump float;
varying highp vec3 v_normal;
uniform vec4 u_color;

void main(void) {
  vec3 sun = normalize(vec3(0.5, 0.7, 1.0));
  vec3 normal = normalize(v_normal);
  float light = max(dot(normal, sun), 0.0);
  gl_FragColor = vec4(u_color.rgb * (0.2 + 0.8 * light), 1.0);
}
