import { connectRoom } from 'posewire/transport';
import { follow } from '../../support/room-player.js';

const rtc = {
  peers: [] as RTCPeerConnection[],
  channels: [] as RTCDataChannel[],
  silenced: false,
  fallbacks: [] as string[],
};

// The real thing, with a switch that makes it lose all that it is given, as a path that has died does.
window.RTCPeerConnection = class extends RTCPeerConnection {
  override createDataChannel(label: string, settings?: RTCDataChannelInit) {
    const channel = super.createDataChannel(label, settings);
    const send = channel.send.bind(channel);
    const onMessage = (event: Event) => rtc.silenced && event.stopImmediatePropagation();
    channel.send = (data: any) => void (rtc.silenced || send(data));
    channel.addEventListener('message', onMessage);
    rtc.peers.push(this);
    rtc.channels.push(channel);
    return channel;
  }
};

Object.assign(window, {
  rtc,
  enter(url: string, options: object) {
    const room = connectRoom(url, { ...options, onFallback: (reason) => rtc.fallbacks.push(reason) });
    Object.assign(window, { player: follow(room) });
    return room.ready;
  },
});
