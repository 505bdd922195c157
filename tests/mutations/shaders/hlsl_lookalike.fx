float4x4 matWorldViewProj;
float4x4 matWorldInverse;
float4 vecLightPos;
float4 vecEye;
struct O { float4 p : POSITION; float3 l : TEXCOORD0; float3 n : TEXCOORD1; float3 v : TEXCOORD2; };
O VS(float4 p : POSITION, float3 n : NORMAL) {
  O o = (O)0;
  o.p = mul(p, matWorldViewProj);
  o.l = mul(float4(vecLightPos.xyz, 1), matWorldInverse).xyz - p.xyz;
  o.v = mul(float4(vecEye.xyz, 1), matWorldInverse).xyz - p.xyz;
  o.n = n;
  return o;
}
float4 PS(float3 l : TEXCOORD0, float3 n : TEXCOORD1, float3 v : TEXCOORD2) : COLOR {
  n = normalize(n); l = normalize(l);
  float4 k = lit(dot(n, l), dot(n, normalize(l + normalize(v))), 25);
  return float4((0.1 * k.x + 0.6 * k.y + k.z).xxx, 1);
}
technique T { pass P0 { VertexShader = compile vs_2_0 VS(); PixelShader = compile ps_2_0 PS(); } }
