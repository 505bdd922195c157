#version 450 core
// Uniform and interface blocks, and a counted array of point lights.
#ifdef VERTEX
layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(std140, binding = 0) uniform Camera { mat4 view; mat4 proj; } camera;
layout(std140, binding = 1) uniform Instance { mat4 model; } instance;
out Surface { vec3 worldPos; vec3 normal; } vs_out;

void main()
{
    vec4 world = instance.model * vec4(inPosition, 1.0);
    mat3 normalMatrix = transpose(inverse(mat3(instance.model)));
    vs_out.worldPos = world.xyz;
    vs_out.normal = normalMatrix * inNormal;
    vec4 eye = camera.view * world;
    gl_Position = camera.proj * eye;
}
#endif

#ifdef FRAGMENT
#define MAX_LIGHTS 4
struct PointLight { vec3 position; vec3 color; float linear; float quadratic; };
in Surface { vec3 worldPos; vec3 normal; } fs_in;
uniform PointLight lights[MAX_LIGHTS];
uniform int numLights;
uniform vec3 cameraPosition;
uniform vec3 albedo;
layout(location = 0) out vec4 outColor;

vec3 shade(PointLight light, vec3 N, vec3 V)
{
    vec3 offset = light.position - fs_in.worldPos;
    float dist = length(offset);
    vec3 L = offset / dist;
    float NdotL = dot(N, L);
    if (NdotL <= 0.0) return vec3(0.0);
    vec3 H = normalize(L + V);
    float specular = pow(max(dot(N, H), 0.0), 24.0);
    float fade = 1.0 / (1.0 + light.linear * dist + light.quadratic * dist * dist);
    return light.color * fade * (albedo * NdotL + 0.3 * specular);
}

void main()
{
    vec3 normal = normalize(fs_in.normal);
    vec3 toCamera = normalize(cameraPosition - fs_in.worldPos);
    vec3 total = 0.05 * albedo;
    for (int i = 0; i < numLights; ++i)
        total += shade(lights[i], normal, toCamera);
    outColor = vec4(total, 1.0);
}
#endif
