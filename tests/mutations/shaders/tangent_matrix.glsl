#version 300 es
// Lighting in tangent space, reached by a transposed matrix from world space.
precision highp float;
#ifdef VERTEX
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
in vec4 aTangent;
uniform mat4 model, viewProjection;
uniform vec3 lightPos, cameraPos;
out vec3 tsLight, tsCamera;
out vec2 uv;

void main() {
    vec3 world = vec3(model * vec4(aPos, 1.0));
    vec3 N = normalize(transpose(inverse(mat3(model))) * aNormal);
    vec3 T = normalize(vec3(model * vec4(aTangent.xyz, 0.0)));
    vec3 B = cross(N, T) * aTangent.w;
    mat3 toTangent = transpose(mat3(T, B, N));
    tsLight = toTangent * (lightPos - world);
    tsCamera = toTangent * (cameraPos - world);
    uv = aUV;
    gl_Position = viewProjection * vec4(world, 1.0);
}
#endif

#ifdef FRAGMENT
in vec3 tsLight, tsCamera;
in vec2 uv;
uniform sampler2D diffuseMap, normalMap;
out vec4 color;

void main() {
    vec3 normal = texture(normalMap, uv).rgb;
    normal = normalize(normal * 2.0 - 1.0);
    vec3 light = normalize(tsLight);
    vec3 halfway = normalize(light + normalize(tsCamera));
    float diff = max(dot(light, normal), 0.0);
    float spec = pow(max(dot(normal, halfway), 0.0), 16.0) * sign(diff);
    color = vec4(texture(diffuseMap, uv).rgb * (0.1 + diff) + vec3(0.3) * spec, 1.0);
}
#endif
