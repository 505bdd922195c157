precision mediump float;
varying vec3 tL, tV;
varying vec2 tc;
uniform sampler2D uNormalTex;
void main() {
  vec3 n = normalize(texture2D(uNormalTex, tc).rgb - 0.5);
  vec3 l = normalize(tL);
  vec3 h = normalize(l + normalize(tV));
  float d = max(dot(n, l), 0.0);
  float s = float(d > 0.0) * pow(max(dot(n, h), 0.0), 20.0);
  gl_FragColor = vec4(vec3(0.6, 0.4, 0.2) * d + s, 1.0);
}
