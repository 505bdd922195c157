#version 120
void light(in vec3 n, in vec3 p, out vec4 c) {
  vec3 l = normalize(gl_LightSource[0].position.xyz - p);
  vec3 r = -reflect(l, n);
  float d = max(dot(n, l), 0.0);
  c = gl_FrontLightProduct[0].ambient + d * gl_FrontLightProduct[0].diffuse;
  if (d > 0.0)
    c += gl_FrontLightProduct[0].specular * pow(max(dot(r, normalize(-p)), 0.0), gl_FrontMaterial.shininess);
}
varying vec4 front, back;
void main() {
  vec3 nrm = normalize(gl_NormalMatrix * gl_Normal);
  vec4 ec = gl_ModelViewMatrix * gl_Vertex;
  light(nrm, ec.xyz / ec.w, front);
  light(-nrm, ec.xyz / ec.w, back);
  gl_Position = ftransform();
}
