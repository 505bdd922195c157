#version 110
varying vec3 n;
void main() {
  vec3 m = normalize(n);
  float d = max(dot(m, normalize(gl_LightSource[0].position.xyz)), 0.0);
  float s = d == 0.0 ? 0.0 : pow(max(dot(m, normalize(gl_LightSource[0].halfVector.xyz)), 0.0), gl_FrontMaterial.shininess);
  gl_FragColor = vec4(d * gl_FrontMaterial.diffuse.rgb + s * gl_FrontMaterial.specular.rgb, 1.0);
}
