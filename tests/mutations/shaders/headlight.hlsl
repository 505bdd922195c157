// Direct3D 11 with column vectors: a lamp at the camera, and a constant fill light.
cbuffer Transforms
{
    matrix modelView;
    matrix projection;
    matrix normalMatrix;
};

struct Varyings { float4 clip : SV_Position; float3 eye : TEXCOORD0; float3 normal : TEXCOORD1; };

Varyings vs_main(float3 position : POSITION, float3 normal : NORMAL)
{
    Varyings o;
    float4 p = mul(modelView, float4(position, 1));
    o.clip = mul(projection, p);
    o.eye = p.xyz;
    o.normal = mul((float3x3)normalMatrix, normal);
    return o;
}

float4 ps_main(Varyings i) : SV_Target
{
    float3 n = normalize(i.normal);
    float key = saturate(dot(n, normalize(-i.eye)));
    float fill = saturate(dot(n, normalize(float3(-1, 2, 0.5))));
    float3 color = float3(0.7, 0.7, 0.6) * key + float3(0.1, 0.15, 0.3) * fill;
    return float4(sqrt(color), 1);
}
