// Whether this browser plays all of a file. One that lacks a codec plays the rest, and says nothing.

// FFmpeg's name for each codec that some browser has, and a type to ask about it by.
const TYPES = {
  av1: 'video/mp4; codecs="av01.0.05M.08"',
  h264: 'video/mp4; codecs="avc1.42E01E"',
  hevc: 'video/mp4; codecs="hvc1.1.6.L93.B0"',
  prores: 'video/quicktime; codecs="apcn"',
  vp8: 'video/webm; codecs="vp8"',
  vp9: 'video/webm; codecs="vp9"',
  aac: 'audio/mp4; codecs="mp4a.40.2"',
  ac3: 'audio/mp4; codecs="ac-3"',
  alac: 'audio/mp4; codecs="alac"',
  eac3: 'audio/mp4; codecs="ec-3"',
  flac: "audio/flac",
  mp3: "audio/mpeg",
  opus: 'audio/webm; codecs="opus"',
  pcm: "audio/wav",
  vorbis: 'audio/webm; codecs="vorbis"',
};

export function hasCodecs(video, { picture, sound }) {
  const has = (codec) => video.canPlayType(TYPES[codec.split("_")[0]] ?? "");
  return [picture, sound].filter(Boolean).every(has);
}

/** Whether a loaded file's tracks were all taken up: a codec may work in only some containers. */
export function hasTracks(video, { picture, sound }) {
  return (!picture || video.videoWidth > 0) && (!sound || hasSound(video));
}

function hasSound(video) {
  if ("mozHasAudio" in video) return video.mozHasAudio;
  if (video.audioTracks) return video.audioTracks.length > 0; // WebKit
  if (!video.captureStream) return true;
  const captured = video.captureStream().getTracks();
  for (const track of captured) track.stop();
  return captured.some(({ kind }) => kind === "audio");
}
