import * as motion from 'posewire/motion';
import * as recording from 'posewire/recording';
import * as replay from 'posewire/replay';
import * as room from 'posewire/room';

Object.assign(window, { posewire: { ...motion, ...recording, ...replay, ...room } });
