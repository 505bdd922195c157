#version 150
// Blinn-Phong in view space, with every space spelled out.
#ifdef VERTEX
in vec3 vertexPosition_modelspace;
in vec3 vertexNormal_modelspace;
uniform mat4 MVP;
uniform mat4 M;
uniform mat4 V;
uniform vec3 LightPosition_worldspace;
out vec3 Normal_cameraspace;
out vec3 EyeDirection_cameraspace;
out vec3 LightDirection_cameraspace;

void main() {
    gl_Position = MVP * vec4(vertexPosition_modelspace, 1);
    vec3 here = (V * M * vec4(vertexPosition_modelspace, 1)).xyz;
    vec3 lamp = (V * vec4(LightPosition_worldspace, 1)).xyz;
    EyeDirection_cameraspace = vec3(0, 0, 0) - here;
    LightDirection_cameraspace = lamp - here;
    Normal_cameraspace = transpose(inverse(mat3(V * M))) * vertexNormal_modelspace;
}
#endif

#ifdef FRAGMENT
in vec3 Normal_cameraspace;
in vec3 EyeDirection_cameraspace;
in vec3 LightDirection_cameraspace;
uniform vec3 MaterialDiffuseColor;
out vec4 color;

void main() {
    vec3 n = normalize(Normal_cameraspace);
    vec3 l = normalize(LightDirection_cameraspace);
    vec3 e = normalize(EyeDirection_cameraspace);
    vec3 h = normalize(l + e);
    float cosTheta = clamp(dot(n, l), 0, 1);
    float cosAlpha = clamp(dot(n, h), 0, 1);
    float highlight = cosTheta > 0.0 ? pow(cosAlpha, 12.0) : 0.0;
    color = vec4(MaterialDiffuseColor * (0.1 + cosTheta) + 0.3 * highlight, 1);
}
#endif
