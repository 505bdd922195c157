cbuffer Frame : register(b0) { matrix gWorld; matrix gWorldInvTranspose; matrix gView; matrix gProj; float3 gEyePosW; float3 gLightPosW; float3 gSpotDirW; };
struct V { float3 PosL : POSITION; float3 NormalL : NORMAL; };
struct F { float4 PosH : SV_POSITION; float3 PosW : POSITION; float3 NormalW : NORMAL; };
F VS(V v) {
  F o;
  o.PosW = mul(float4(v.PosL, 1.0f), gWorld).xyz;
  o.NormalW = mul(v.NormalL, (float3x3)gWorldInvTranspose);
  o.PosH = mul(mul(mul(float4(v.PosL, 1.0f), gWorld), gView), gProj);
  return o;
}
float4 PS(F p) : SV_Target {
  p.NormalW = normalize(p.NormalW);
  float3 toEye = normalize(gEyePosW - p.PosW);
  float3 lv = gLightPosW - p.PosW;
  float d = length(lv);
  lv /= d;
  float k = dot(lv, p.NormalW);
  float3 c = 0.05f;
  [flatten] if (k > 0.0f) {
    float3 r = reflect(-lv, p.NormalW);
    c += (k * 0.7f + pow(max(dot(r, toEye), 0.0f), 16.0f)) * pow(max(dot(-lv, normalize(gSpotDirW)), 0.0f), 4.0f);
  }
  return float4(c, 1.0f);
}
