// Direct3D 11: constant buffers, a sun and a normal map.
cbuffer PerObject : register(b0)
{
    float4x4 gWorld;
    float4x4 gWorldInvTranspose;
    float4x4 gViewProj;
};
cbuffer PerFrame : register(b1)
{
    float3 gToLightWorld;
    float3 gEyePosWorld;
};
Texture2D gDiffuseMap : register(t0);
Texture2D gNormalMap : register(t1);
SamplerState gSampler : register(s0);

struct VertexIn { float3 PosL : POSITION; float3 NormalL : NORMAL; float4 TangentL : TANGENT; float2 Tex : TEXCOORD; };
struct VertexOut { float4 PosH : SV_POSITION; float3 PosW : TEXCOORD1; float3 NormalW : NORMAL; float4 TangentW : TANGENT; float2 Tex : TEXCOORD0; };

VertexOut VS(VertexIn vin)
{
    VertexOut vout;
    float4 posW = mul(float4(vin.PosL, 1.0f), gWorld);
    vout.PosW = posW.xyz;
    vout.PosH = mul(posW, gViewProj);
    vout.NormalW = mul(vin.NormalL, (float3x3)gWorldInvTranspose);
    vout.TangentW = float4(mul(vin.TangentL.xyz, (float3x3)gWorld), vin.TangentL.w);
    vout.Tex = vin.Tex;
    return vout;
}

float3 Bump(float3 texel, float3 N, float4 tangent)
{
    float3 normalT = 2.0f * texel - 1.0f;
    float3 T = normalize(tangent.xyz - dot(tangent.xyz, N) * N);
    float3 B = cross(N, T) * tangent.w;
    return normalize(mul(normalT, float3x3(T, B, N)));
}

float4 PS(VertexOut pin) : SV_Target
{
    float3 bumped = Bump(gNormalMap.Sample(gSampler, pin.Tex).rgb, normalize(pin.NormalW), pin.TangentW);
    float3 toLight = normalize(gToLightWorld);
    float3 toEye = normalize(gEyePosWorld - pin.PosW);
    float lambert = max(dot(bumped, toLight), 0.0f);
    float gloss = lambert * pow(max(dot(bumped, normalize(toLight + toEye)), 0.0f), 16.0f);
    float3 albedo = gDiffuseMap.Sample(gSampler, pin.Tex).rgb;
    return float4(albedo * (0.1f + lambert) + 0.3f * gloss, 1.0f);
}
