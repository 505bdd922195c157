#version 400
// Lighting in the vertex stage, through functions with out parameters.
#ifdef VERTEX
layout(location = 0) in vec3 VertexPosition;
layout(location = 1) in vec3 VertexNormal;
struct LightInfo { vec4 Position; vec3 La; vec3 Ld; vec3 Ls; };
struct MaterialInfo { vec3 Ka; vec3 Kd; vec3 Ks; float Shininess; };
uniform LightInfo Light;
uniform MaterialInfo Material;
uniform mat4 ModelViewMatrix;
uniform mat3 NormalMatrix;
uniform mat4 MVP;
out vec3 Intensity;

void toEyeSpace(out vec3 norm, out vec4 position)
{
    norm = normalize(NormalMatrix * VertexNormal);
    position = ModelViewMatrix * vec4(VertexPosition, 1.0);
}

void terms(vec4 p, vec3 n, out vec3 diffuse, out vec3 specular)
{
    vec3 s = normalize(vec3(Light.Position - p));
    vec3 v = normalize(-p.xyz);
    float sDotN = max(dot(s, n), 0.0);
    vec3 r = 2.0 * dot(s, n) * n - s;
    diffuse = Light.Ld * Material.Kd * sDotN;
    specular = vec3(0.0);
    if (sDotN > 0.0)
        specular = Light.Ls * Material.Ks * pow(max(dot(r, v), 0.0), Material.Shininess);
}

void main()
{
    vec3 eyeNorm, d, s;
    vec4 eyePos;
    toEyeSpace(eyeNorm, eyePos);
    terms(eyePos, eyeNorm, d, s);
    Intensity = Light.La * Material.Ka + d + s;
    gl_Position = MVP * vec4(VertexPosition, 1.0);
}
#endif

#ifdef FRAGMENT
in vec3 Intensity;
layout(location = 0) out vec4 FragColor;

void main() { FragColor = vec4(Intensity, 1.0); }
#endif
